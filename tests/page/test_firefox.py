"""The main path, in Firefox."""

import shutil

from tests.support.browsing import TICK_QUICK_PLAY
from tests.support.firefox import firefox
from tests.support.needs import lacking
from tests.support.tables import OPERATOR, answer, eventually


def test_a_signed_round_of_teen_patti_is_played_and_checked(site, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    with firefox(program or lacking("Firefox is not installed"), tmp_path / "profile") as guest:
        guest.call("Navigate", url=site.url)
        guest.call("ExecuteScript", script=TICK_QUICK_PLAY, args=[])
        for label in ("Play against bots", "Deal", "Look"):
            guest.press(label)
        eventually(lambda: "You hold" in guest.texts(".advice")[0])
        number = guest.call("GetCurrentURL").rpartition("/")[2]
        answer(site.http.post(f"/api/games/{number}/close", json={}, headers=OPERATOR))
        guest.press("Fold")
        eventually(lambda: guest.texts(".checks em") == ["passed"] * 8)
        assert guest.texts("[role=alert]:not(:empty)") == []
    game = answer(site.http.get(f"/api/games/{number}/replay"))
    assert game["ok"] and len(game["rounds"]) == 1
    assert game["seats"][0]["key"]
    steps = game["rounds"][0]["actions"]
    assert [step["action"] for step in steps if step["player"] == 1] == ["boot", "look", "fold"]
