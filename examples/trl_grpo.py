"""This fine-tunes a small language model with TRL's GRPO, to give more legal moves in mini gin.

The model answers one position of a hand, and `expert` plays the rest of that hand for it. The
reward is the hand's points, or the environment's penalty if the reply is not a legal move.

Install with `pip install trl peft`. To train for 100 steps: python trl_grpo.py 100
"""

import copy
import random
import sys
import tempfile
from typing import Any

import datasets
import peft
import torch
import transformers
import trl

import agents

Chat = list[dict[str, str]]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY_TOKENS, TEST_DEALS = 9, 100
SAMPLING = {"temperature": 0.7, "top_k": 0}
ENV = agents.TextEnv("gin", preset="mini", opponent="expert", attempts=1)
EXPERT = agents.load("expert", "gin")


def expert_reply(env: agents.TextEnv) -> str:
    view = env.view()
    return view.action_name(EXPERT.with_seed(0).choose(view))


def position(seed: int) -> tuple[agents.TextEnv, Chat]:
    """Return one of the decisions in a hand between experts, and a prompt for it."""
    env, positions = copy.copy(ENV), []
    _, info = env.reset(seed=seed)
    while info["legal_moves"] and not env.view().is_over:
        positions.append((copy.copy(env), info["legal_moves"]))
        *_, info = env.step(expert_reply(env))
    if not positions:  # The opponent ended the hand at once.
        return position(seed + 2**32)
    env, moves = random.Random(seed).choice(positions)
    # The environment's own text has the rules too, which is too slow to read on a CPU.
    question = "\n".join([f"Hand: {' '.join(env.view().hand)}", "LEGAL MOVES", *moves])
    return env, [
        {"role": "system", "content": "Reply with one legal move."},
        # Without this example, so small a model gives hardly any legal reply to learn from.
        {"role": "user", "content": "LEGAL MOVES\ndraw discard\npass"},
        {"role": "assistant", "content": "MOVE: draw discard"},
        {"role": "user", "content": question},
    ]


def play(seed: int, reply: str) -> tuple[float, bool]:
    """Return the hand's reward after a reply, and whether the reply was legal."""
    env, _ = position(seed)
    _, reward, _, _, info = env.step(reply)
    is_legal = not info["illegal"]
    while info["legal_moves"]:
        _, reward, _, _, info = env.step(expert_reply(env))
    return reward, is_legal


def points(completions: list[Chat], seed: list[int], **_: Any) -> list[float]:
    return [play(s, reply[0]["content"])[0] for s, reply in zip(seed, completions, strict=True)]


def report(when: str, model: Any, tokenizer: Any) -> None:
    """Sample one reply for each of some deals that training never sees."""
    seeds = range(10**6, 10**6 + TEST_DEALS)
    generate = transformers.pipeline("text-generation", model.eval(), tokenizer=tokenizer)
    sampling = {"do_sample": True, "max_new_tokens": REPLY_TOKENS, **SAMPLING}
    chats = generate([position(seed)[1] for seed in seeds], batch_size=20, **sampling)
    replies = [chat[0]["generated_text"][-1]["content"] for chat in chats]
    rewards, legal = zip(*map(play, seeds, replies), strict=True)
    print(f"{when}: {sum(legal)} of {len(legal)} legal, {sum(rewards) / len(rewards):+.1f} points")


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 12
    transformers.set_seed(0)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    report("before", model, tokenizer)
    rows = [{"prompt": position(seed)[1], "seed": seed} for seed in range(2 * steps)]
    with tempfile.TemporaryDirectory() as folder:
        settings = trl.GRPOConfig(
            folder,
            max_steps=steps,
            per_device_train_batch_size=16,
            num_generations=8,
            max_completion_length=REPLY_TOKENS,
            learning_rate=1e-3,
            bf16=False,
            activation_checkpointing=False,
            save_strategy="no",
            report_to="none",
            **SAMPLING,
        )
        # With only the last layers trained, the backward pass can stop early.
        lora = peft.LoraConfig(
            task_type="CAUSAL_LM",
            r=16,
            lora_alpha=32,
            target_modules=["q_proj", "v_proj", "o_proj", "down_proj"],
            layers_to_transform=list(range(22, 30)),
        )
        trainer = trl.GRPOTrainer(
            model,
            points,
            settings,
            datasets.Dataset.from_list(rows),
            processing_class=tokenizer,
            peft_config=lora,
        )
        trainer.train()
    report("after", trainer.model, tokenizer)
