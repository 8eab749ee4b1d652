"""What a request can be about, if it is not conversation."""

from typing import Literal, Protocol

# voiced has a skill for each of these.
SkillTopic = Literal[
    "timer",
    "alarm",
    "reminder",
    "list",
    "note",  # also "remember that", and asking what was remembered
    "arithmetic",
    "units",
    "time",  # the time or date, here or elsewhere, and date sums
    "spelling",
    "chance",  # a coin, dice, a random number
    "volume",
    "media",  # pause, next, what is playing
    "desktop",  # open an application, lock the screen, the battery
    "weather",
    "help",
]
# Actions and live data that only a tool could cover.
DeclinedTopic = Literal[
    "message",  # calls, texts, mail, social media
    "calendar",
    "home",  # lights, heating, appliances
    "order",  # buying, booking, a ride
    "account",  # a bank balance, a bill
    "news",  # also scores, prices and exchange rates
    "travel",  # traffic, directions, a flight's status
    "library",  # play a song, a station or a film by name
    "device",  # any other action on a computer or a phone
    "unseen",  # any other question about the present, or about the user's own life
]
Topic = SkillTopic | DeclinedTopic


class Classifier(Protocol):
    def topic(self, text: str, follows: Topic | None = None) -> Topic | None:
        """None for conversation and knowledge, which the language model answers.

        A follow-up such as "make it ten" has the topic that it `follows`.
        """

    def may_be_request(self, text: str, *, follows_chat: bool = False) -> bool:
        """Whether there is a fair chance of a topic, though perhaps too little to act on.

        A follow-up counts unless it `follows_chat`: "make it shorter" is then about that reply.
        """
