"""An audit of a store in which one game in a hundred is new since the last."""

from scripts.benchmarks import peer
from scripts.benchmarks.harness import Bench, threecard


def repeat_audit(bench: Bench) -> None:
    games, checkpoint = 4 * bench.games, bench.folder / "audited.checkpoint"
    ours, theirs = bench.new_store(), bench.new_store()
    threecard("new-game", "--count", games - games // 100, "--db", ours)
    threecard("checkpoint", "-o", checkpoint, "--db", ours)
    threecard("new-game", "--count", games // 100, "--db", ours)
    peer.save(theirs, games, peer.PAGE)

    repeat, full, rebuild = bench.medians(
        lambda: games / threecard("audit", "--already-audited", checkpoint, "--db", ours).seconds,
        lambda: games / threecard("audit", "--db", ours).seconds,
        lambda: 1 / peer.rebuild(theirs).seconds,
    )
    measure = f"`audit --already-audited` of {games:,} games with 1% new"
    bench.report(f"{measure}, against a full audit", repeat, full, "games/s")
    bench.report(f"{measure}, against the peer's rebuild", repeat, rebuild, "games/s")
