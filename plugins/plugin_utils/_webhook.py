"""Sends a run's one message. The URL is a secret, so no error quotes it or the server's answer."""

from __future__ import annotations

import http.client
import json
import os
import time
from collections.abc import Sequence
from urllib.error import HTTPError

from ansible.module_utils.urls import open_url

from ..module_utils._base.errors import InputError, UnstickError
from ..module_utils._kube.objects import Json, dig_list
from ._publishing import read_json, write_file
from ._reports.message import message_of

_UNSENT = "unsent.json"
_TRIES, _TIMEOUT_SECONDS, _MOST_KEPT = 3, 20, 1000


def notify(url: str, headline: str, news: Sequence[str], folder: str | None, check_mode: bool) -> bool:
    """Returns whether a message was sent.
    The baseline has moved on by now, so news that was not delivered waits in the folder for the next run.
    """
    outbox = os.path.join(folder, "fleet") if folder else ""
    lines = [*news, *(_unsent(outbox) if outbox else ())][:_MOST_KEPT]
    if lines and outbox:
        write_file(outbox, _UNSENT, json.dumps({"lines": lines}))
    if not url.lower().startswith(("https://", "http://")):
        raise InputError("mco_webhook must begin with https:// or http://")
    if not lines or check_mode:
        return False
    if problem := _post(url, message_of(headline, lines)):
        raise UnstickError(
            f"the message to mco_webhook {problem}" + ("; the next run sends it again" if outbox else "")
        )
    if outbox:
        os.remove(os.path.join(outbox, _UNSENT))
    return True


def _unsent(outbox: str) -> list[str]:
    try:
        return [str(line) for line in dig_list(read_json(outbox, _UNSENT), "lines")]
    except InputError:
        return []


def _post(url: str, message: Json) -> str:
    """What went wrong, or "". Only a refusal for the moment is tried again: after a timeout it may have arrived."""
    for attempt in range(1, _TRIES + 1):
        try:
            open_url(
                url,
                data=json.dumps(message).encode(),
                headers={"Content-Type": "application/json"},
                method="POST",
                timeout=_TIMEOUT_SECONDS,
                follow_redirects="none",
                use_netrc=False,
            ).close()
            break
        except HTTPError as error:
            if attempt == _TRIES or (error.code != 429 and error.code < 500):
                return f"was refused with HTTP {error.code}"
            time.sleep(attempt)
        except (OSError, ValueError, http.client.HTTPException) as error:
            return f"could not be delivered ({type(getattr(error, 'reason', error)).__name__})"
    return ""
