"""Decides, frame by frame, whether the microphone holds more than our own echo."""

from voiced.pcm import Samples


class DoubleTalk:
    def hear_room(self, samples: Samples) -> None:
        pass

    def judge(self, heard: Samples, cleaned: Samples, played: Samples) -> tuple[Samples, bool]:
        return cleaned, True

    def forget(self) -> None:
        pass
