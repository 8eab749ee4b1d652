#!/usr/bin/env python3
"""Follows the README as a new user of GNOME and of KDE, and fails if anything does not work."""

import argparse
import re
import sys
import time

from driver import CheckFailedError, Login, is_running, keys, lab, require, shell, status, wait_for

DOWN, UP = "+ctrl +alt +space", "-space -alt -ctrl"
CTRL_FIRST = "-ctrl -space -alt"
QUESTION = "0.3 say:capital said"
HOLD = f"{DOWN} {QUESTION} 0.2 mark {UP}"
TWO_TAPS = f"{DOWN} {UP} 1 {QUESTION} mark {DOWN} {UP}"
LOST_RELEASE_LIMIT_MS = 500

TERMINALS = {
    "gnome": ("org.gnome.Terminal", "gnome-terminal --wait"),
    "kde": ("org.kde.konsole", "konsole"),
}
GNOME_ADD_BUTTONS = {1: "@843,335", 2: "@843,307"}  # by the number of keys in the dialog
CONFIRM_CLOSING = {"gnome": "enter", "kde": "+alt w -alt"}
ALLOW_TYPING = {"gnome": "@885,323 0.5 @927,189", "kde": "enter"}
LOG_OUT = {
    "gnome": "gnome-session-quit --logout --no-prompt --force",
    "kde": "busctl --user call org.kde.Shutdown /Shutdown org.kde.Shutdown logout",
}
SYSTEM_SETTINGS = "^/usr/bin/systemsettings"


def passed(what):
    print(f"  ok  {what}", flush=True)


def configure(text):
    """Replaces the [desktop] section, which is kept last in the file."""
    file = ".config/voiced/config.toml"
    shell(f"sed -i '/^.desktop/,$d' {file}; printf '[desktop]\\n%s\\n' '{text}' >>{file}")
    shell("systemctl --user reload voiced")


def hotkey():
    """Empty during a reload, when the status still shows the old key."""
    shown = status()
    return "" if shown.get("state", "starting") == "starting" else shown["hotkey"]


def wait_for_key(text="Ctrl+Alt+Space (portal)"):
    wait_for(f"the hotkey to be {text!r}", lambda: text in hotkey())


def grant_keys(login, count):
    """Answers the desktop's question. Wherever this is not called, a question fails the check."""
    if login.desktop == "gnome":
        wait_for_key("not granted")

        def click_add():
            keys(GNOME_ADD_BUTTONS[count])
            return "not granted" not in hotkey()

        wait_for("GNOME's dialog", click_add)
    else:
        wait_for("System Settings", lambda: is_running(SYSTEM_SETTINGS))
        shell(f"kill $(pgrep -f {SYSTEM_SETTINGS})")


def answered(login, what, steps=HOLD):
    exchange = login.ask(steps)
    require("capital of france" in exchange.transcript.lower(), f"{what}: {exchange}")
    # Not the right answer, which a small model does not always give.
    written, heard = (set(re.findall(r"\w+", t.lower())) for t in (exchange.reply, exchange.heard))
    require(len(written & heard) > len(written) / 2, f"{what}: {exchange}")
    require(not is_running(SYSTEM_SETTINGS), f"{what}: System Settings opened again")
    passed(
        f"{what}: listening ended after {exchange.listening_ms:.0f} ms, "
        f"speech began after {exchange.speaking_ms:.0f} ms"
    )
    return exchange


def in_a_terminal(login):
    login.launch(*TERMINALS[login.desktop])
    wait_for("the terminal's shell", lambda: is_running("^(/bin/)?bash$"))
    lab("keys", "2", "type:cd voiced", "enter", "type:scripts/voiced run", "enter")
    wait_for("`scripts/voiced run`", status)
    grant_keys(login, 1)
    wait_for_key()
    answered(login, "in a terminal")


def as_a_service(login):
    shell("cd voiced && uv tool install -q --python 3.14 .")
    told = shell("~/.local/bin/voiced service install")
    require("takes over" in told, f"`service install` overlooked the terminal: {told}")
    keys(f"+alt f4 -alt 3 {CONFIRM_CLOSING[login.desktop]}")
    wait_for("`voiced run` to end", lambda: not is_running(r"\.venv/bin/voiced run"), timeout=20)
    passed("closing the terminal ends `voiced run`")
    wait_for("the service", lambda: shell("systemctl --user is-active voiced", False) == "active")
    wait_for_key()
    shell("systemctl --user reload voiced")
    wait_for_key()
    answered(login, "as a service, reloaded")


def after_a_new_login(login):
    lab("logout")
    login.log_in()
    wait_for_key()
    answered(login, "after a new login")
    shell("voiced doctor")
    passed("the desktop asked once, and `voiced doctor` finds no fault")


def with_other_fingering(login):
    """Holds are timed from the first key that comes up, and taps from the recording's end."""
    gestures = {
        "a hold": f"{DOWN} {QUESTION} mark {{}}",
        "a tap": f"{DOWN} {{}} {QUESTION} mark",
    }
    for name, steps in gestures.items():
        usual = answered(login, name, steps.format(UP))
        ctrl_first = answered(login, f"{name}, Ctrl up first", steps.format(CTRL_FIRST))
        cost = ctrl_first.listening_ms - usual.listening_ms
        require(cost < LOST_RELEASE_LIMIT_MS, f"{name}: Ctrl first cost {cost:.0f} ms")
    paused = answered(login, "a hold with a long pause", f"{DOWN} 2 {QUESTION} 2 mark {UP}")
    require(paused.listening_ms > 0, "the hold ended before the key came up")
    answered(login, "a hold with Shift pressed", f"{DOWN} 0.3 say:capital 0.6 shift said mark {UP}")


def dictating(login):
    configure('dictate_hotkey = "ctrl+alt+d"')
    grant_keys(login, 2)
    wait_for_key("Ctrl+Alt+Space, Ctrl+Alt+D (portal)")
    shell("touch dictated.txt")
    login.launch("org.gnome.TextEditor", "gnome-text-editor dictated.txt")
    keys("5")
    dictate = "+ctrl +alt +d 0.3 say:{} said 0.2 mark -d -alt -ctrl"

    def saved():
        keys("+ctrl s -ctrl 0.5")
        return shell("cat dictated.txt")

    keys(dictate.format("capital"))
    wait_for("the transcript", lambda: status()["state"] != "listening")
    keys(f"6 {ALLOW_TYPING[login.desktop]} 2")
    wait_for("the first dictation", saved, timeout=20)
    login.speak(dictate.format("weather"))
    wait_for("the second dictation", lambda: "winter" in saved(), timeout=20)
    expected = "What is the capital of France? Tell me something about the weather in winter."
    require(saved() == expected, f"the editor holds {saved()!r}")
    passed(f"two dictations: {expected}")


def outliving_a_login(login):
    """With a second login open, as over SSH, the service goes on running through a log-out."""
    lab("login", "tty")
    daemon = shell("systemctl --user show -p MainPID voiced")
    shell(LOG_OUT[login.desktop], check=False)
    wait_for_key("no graphical session")
    lab("root", "systemctl", "stop", f"login@{login.desktop}")
    login.log_in()
    wait_for_key("(portal)")
    require(daemon == shell("systemctl --user show -p MainPID voiced"), "the service restarted")
    answered(login, "a service that outlived the last login")


def with_other_keys(login):
    configure('hotkey = "f9"')
    grant_keys(login, 1)
    wait_for_key("F9 (portal)")
    answered(login, "a changed hotkey", f"+f9 {QUESTION} 0.2 mark -f9")
    configure('hotkey = "alt+f4"')
    grant_keys(login, 1)
    wait_for_key("uses Alt+F4")
    require("FAIL  hotkey" in shell("voiced doctor", check=False), "the doctor passed a dead key")
    passed(f"a key that is taken: {hotkey()}")


def without_the_portal(login):
    """As on GNOME before 48, whose portal has no GlobalShortcuts."""
    shell(
        "mkdir -p .config/xdg-desktop-portal; printf '%s\\n' [preferred] default=gtk "
        "org.freedesktop.impl.portal.GlobalShortcuts=none >.config/xdg-desktop-portal/portals.conf"
        "; systemctl --user restart xdg-desktop-portal"
    )
    configure("")
    wait_for_key("run `voiced service install`")
    shell("voiced service install --shortcut")
    wait_for_key("tap to start")
    answered(login, "the desktop's own shortcut", TWO_TAPS)
    lab("logout")
    login.log_in()
    wait_for_key("tap to start")
    answered(login, "the same after a new login", TWO_TAPS)
    require("Removed" in shell("voiced service uninstall"), "`uninstall` left the shortcut")
    require("FAIL  hotkey" in shell("voiced doctor", check=False), "the shortcut is still there")
    passed("`service uninstall` removes it")


LATER_PARTS = {
    "fingering": with_other_fingering,
    "dictation": dictating,
    "logout": outliving_a_login,
    "keys": with_other_keys,
    "no-portal": without_the_portal,
}


def check(desktop, parts):
    lab("stop")
    lab("fresh")
    lab("boot")
    login = Login(desktop)
    login.log_in()
    in_a_terminal(login)
    as_a_service(login)
    after_a_new_login(login)
    for name, part in LATER_PARTS.items():
        if name in parts:
            part(login)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--desktop", choices=TERMINALS, help="only this one")
    parser.add_argument("--parts", nargs="*", choices=LATER_PARTS, default=LATER_PARTS)
    parser.add_argument("--keep", action="store_true", help="leave the lab running")
    arguments = parser.parse_args()
    failed = False
    try:
        for desktop in [arguments.desktop] if arguments.desktop else TERMINALS:
            print(desktop, flush=True)
            began = time.monotonic()
            try:
                check(desktop, arguments.parts)
            except CheckFailedError as error:
                failed = True
                print(f"FAIL  {error}\n{status()}")
                print(lab("run", "journalctl", "--user", "-u", "voiced", "-n", "15", check=False))
            print(f"{desktop} took {time.monotonic() - began:.0f} s", flush=True)
    finally:
        if not arguments.keep:
            lab("stop")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
