"""Remake the scores that test_whisper.py compares with. It needs the `benchmark` extra."""

import json
from pathlib import Path

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from tongues import Clip
from tongues.frontends.whisper.checkpoints import CHECKPOINTS

ROOT = Path(__file__).parents[2]

reference = {}
for checkpoint in CHECKPOINTS.values():
    source = {
        "pretrained_model_name_or_path": checkpoint.repository,
        "revision": checkpoint.revision,
    }
    processor = WhisperProcessor.from_pretrained(**source)
    model = WhisperForConditionalGeneration.from_pretrained(**source, dtype=torch.float32).eval()
    tokens = {token[2:-2]: number for token, number in model.generation_config.lang_to_id.items()}
    tokens["jv"] = tokens.pop("jw")
    start = torch.tensor([[model.config.decoder_start_token_id]])

    samples = Clip(ROOT / "examples" / "french.wav", "fr").mono()
    mel = processor(samples, sampling_rate=16_000, return_tensors="pt").input_features
    with torch.no_grad():
        logits = model(mel, decoder_input_ids=start).logits[0, 0]
    reference[checkpoint.name] = {code: round(float(logits[n]), 5) for code, n in tokens.items()}

(ROOT / "tests" / "data" / "whisper-reference.json").write_text(json.dumps(reference) + "\n")
