"""Fine-tunes all-MiniLM-L6-v2 on the topics, with low-rank adapters (LoRA). Needs PyTorch."""

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from voiced.skills.classifier.heads import LABELS

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ADAPTED = ("query", "value", "dense")
RANK = 8
BATCH = 48
# The share of a source that each epoch draws. These two are large and much alike.
SHARES = {"clinc": 0.25, "template": 0.25}


class Adapted(torch.nn.Module):
    def __init__(self, linear):
        super().__init__()
        self.linear = linear
        inputs, outputs = linear.in_features, linear.out_features
        self.down = torch.nn.Parameter(torch.randn(inputs, RANK) / inputs**0.5)
        self.up = torch.nn.Parameter(torch.zeros(RANK, outputs))

    def forward(self, states):
        return self.linear(states) + states @ self.down @ self.up


def tuned(sentences, epochs=6, rate=4e-3):
    """The weights that `Encoder` takes. The rate rises for a tenth of the steps, then falls."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModel.from_pretrained(MODEL, add_pooling_layer=False).requires_grad_(False)
    adapters = _add_adapters(model)
    head = torch.nn.Linear(model.config.hidden_size, len(LABELS))
    fitted = [each for each in (*model.parameters(), *head.parameters()) if each.requires_grad]
    optimiser = torch.optim.AdamW(fitted, rate)
    batches = list(_batches(sentences, epochs))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    model.train()
    for batch in batches:
        inputs = tokenizer([each.normalised for each in batch], padding=True, return_tensors="pt")
        mask = inputs["attention_mask"][..., None]
        means = (model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
        labels = torch.tensor([LABELS.index(each.label) for each in batch])
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(head(means), labels).backward()
        torch.nn.utils.clip_grad_norm_(fitted, 1)
        optimiser.step()
        schedule.step()
    weights = {"output": head.weight.T, "bias": head.bias}
    for name, adapter in adapters.items():
        weights |= {f"{name}.down": adapter.down, f"{name}.up": adapter.up}
    return {name: each.detach().numpy().astype(np.float16) for name, each in weights.items()}


def _add_adapters(model):
    names = [name for name, _ in model.named_modules() if name.endswith(ADAPTED)]
    adapters = {name: Adapted(model.get_submodule(name)) for name in names}
    for name, adapter in adapters.items():
        model.set_submodule(name, adapter)
    return adapters


def _batches(sentences, epochs):
    """Each holds sentences of about one length, so that little of it is padding."""
    random = np.random.default_rng(0)
    for _ in range(epochs):
        drawn = [each for each in sentences if random.random() < SHARES.get(each.source, 1)]
        drawn.sort(key=lambda each: len(each.normalised) * random.uniform(0.8, 1.2))
        for start in random.permutation(range(0, len(drawn), BATCH)):
            yield drawn[start : start + BATCH]
