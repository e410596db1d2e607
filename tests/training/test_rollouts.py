import numpy as np
import pytest

from agents.training.ppo.buffer import RolloutBuffer

GAMES, PLAYERS, STEPS, GAMMA, DECAY = 7, 3, 9, 0.9, 0.7


def rollout(buffer, rng, chains, first):
    """Random seats move and random hands end. `chains` keeps each seat's hands, the plain way."""
    for step in range(STEPS):
        numbers = first + step * GAMES + np.arange(GAMES)
        seats, values = rng.integers(PLAYERS, size=GAMES), rng.normal(size=GAMES)
        decisions = {"action": numbers, "old_log_prob": np.log(rng.random(GAMES))}
        buffer.add(seats, decisions | {"old_value": values.astype(np.float32)})
        for game, seat in enumerate(seats):
            chains[game][seat][-1]["moves"].append((numbers[game], values[game]))
        for _ in range(2):  # An opponent can end a second hand before the learner moves again.
            games = np.flatnonzero(rng.random(GAMES) < 0.1)
            rewards = rng.normal(size=(len(games), PLAYERS))
            buffer.end_hands(games, rewards)
            for game, by_seat in zip(games, rewards, strict=True):
                for seat in range(PLAYERS):
                    chains[game][seat][-1]["reward"] = by_seat[seat]
                    chains[game][seat].append({"moves": []})


def lambda_returns(chains):
    returns = {}
    for hand in (hand for game in chains for seat in game for hand in seat if hand["moves"]):
        *earlier, (number, value) = hand["moves"]
        target = hand.get("reward", value)
        if "reward" in hand:
            returns[number] = target
        for number, own in reversed(earlier):
            target = returns[number] = GAMMA * ((1 - DECAY) * value + DECAY * target)
            value = own
    return returns


def fresh():
    chains = [[[{"moves": []}] for _ in range(PLAYERS)] for _ in range(GAMES)]
    return RolloutBuffer(GAMES, PLAYERS, STEPS), chains, np.random.default_rng(0)


def test_each_decision_is_learnt_once_from_its_own_seats_future():
    (buffer, chains, rng), learnt = fresh(), set()
    for number in range(6):
        rollout(buffer, rng, chains, first=number * STEPS * GAMES)
        batch = buffer.compute_advantages(GAMMA, DECAY, 1, rng)
        expected = {
            key: value for key, value in lambda_returns(chains).items() if key not in learnt
        }
        assert sorted(batch.take()["action"]) == sorted(expected)
        found = dict(zip(batch.take()["action"], batch.take()["returns"], strict=True))
        assert found == pytest.approx(expected, abs=1e-5)
        learnt |= set(expected)


def test_learning_from_a_share_is_unbiased():
    def sums(share, seed):
        buffer, chains, rng = fresh()
        rollout(buffer, rng, chains, first=0)
        batch = buffer.compute_advantages(GAMMA, DECAY, share, np.random.default_rng(seed))
        group = batch.take()["action"] % 4
        kept = batch.take()
        columns = (kept["advantage"], kept["returns"] - kept["old_value"], 1)
        return [np.bincount(group, kept["weight"] * column, 4) / len(group) for column in columns]

    sampled = np.mean([sums(0.4, seed) for seed in range(400)], axis=0)
    np.testing.assert_allclose(sampled, sums(1, 0), atol=0.02)


def test_every_pass_has_each_decision_once():
    buffer, chains, rng = fresh()
    rollout(buffer, rng, chains, first=0)
    batch = buffer.compute_advantages(GAMMA, DECAY, 1, rng)
    parts = [batch.take(rows)["action"].tolist() for rows, _ in batch.minibatches(4, epochs=2)]
    first, second = sum(parts[:4], []), sum(parts[4:], [])  # noqa: RUF017
    assert sorted(first) == sorted(second) == sorted(batch.take()["action"])
    assert sorted(first) != first != second


def test_a_batch_stays_as_it_is_while_the_next_rollout_is_collected():
    buffer, chains, rng = fresh()
    rollout(buffer, rng, chains, first=0)
    batch = buffer.compute_advantages(GAMMA, DECAY, 0.5, rng)
    before = batch.take()
    rollout(buffer, rng, chains, first=1000)
    buffer.compute_advantages(GAMMA, DECAY, 0.5, rng)
    np.testing.assert_equal(batch.take(), before)
    assert len(before["action"]) == len(batch) <= batch.capacity


def test_a_minibatch_has_a_repeated_decision_once_and_the_same_mean():
    buffer, chains, rng = fresh()
    rollout(buffer, rng, chains, first=0)
    batch = buffer.compute_advantages(GAMMA, DECAY, 0.9, rng)
    drawn, ((rows, weights),) = batch.take(), batch.minibatches(1, epochs=1)
    assert len(set(drawn["action"])) == len(rows) < len(batch)
    found = (weights * batch.take(rows)["returns"]).mean()
    assert found == pytest.approx((drawn["weight"] * drawn["returns"]).mean(), abs=1e-6)
