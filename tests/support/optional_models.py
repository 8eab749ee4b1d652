import threading

from voiced.models.optional import THREAD_NAME


def wait_for_optional_models():
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join()
