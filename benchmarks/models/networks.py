"""The two neural peers over BPE pieces. Both tie their input and output embeddings."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Lstm(nn.Module):
    streams, steps = 16, 32

    def __init__(self, pieces: int, width: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Embedding(pieces, width // 2)
        nn.init.normal_(self.embed.weight, std=0.1)
        self.norm = nn.LayerNorm(width // 2)
        self.lstm = nn.LSTM(width // 2, width, batch_first=True)
        self.project = nn.Linear(width, width // 2, bias=False)
        self.bias = nn.Parameter(torch.zeros(pieces))
        self.dropout = nn.Dropout(dropout)

    def forward(self, ids: Tensor, state: list[Tensor] | None) -> tuple[Tensor, list[Tensor]]:
        """[streams, time] to [streams, time, pieces], and the state to go on from."""
        hidden, state = self.lstm(self.dropout(self.norm(self.embed(ids))), state)
        logits = functional.linear(self.project(self.dropout(hidden)), self.embed.weight, self.bias)
        return logits, [part.detach() for part in state]


class Transformer(nn.Module):
    """Pre-norm, with rotary positions. Each piece sees the `reach` pieces before it, across batches too."""

    streams, steps = 8, 64

    def __init__(self, pieces: int, width: int, dropout: float, layers: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(pieces, width)
        nn.init.normal_(self.embed.weight, std=0.03)
        self.blocks = nn.ModuleList(_Block(width, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.bias = nn.Parameter(torch.zeros(pieces))
        self.dropout = nn.Dropout(dropout)

    def forward(self, ids: Tensor, state: list[Tensor] | None) -> tuple[Tensor, list[Tensor]]:
        x, kept = self.dropout(self.embed(ids)) * self.embed.embedding_dim**0.5, []
        for block, past in zip(self.blocks, state or [None] * len(self.blocks), strict=True):
            x, past = block(x, past)
            kept.append(past)
        return functional.linear(self.norm(x), self.embed.weight, self.bias), kept


class _Block(nn.Module):
    head, reach = 32, 128

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.mix = nn.Linear(width, width, bias=False)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width, bias=False)
        )
        self.dropout = nn.Dropout(dropout)
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.mlp[-1].weight)

    def forward(self, x: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        heads = self.attend(x).unflatten(-1, (3, -1, self.head)).permute(2, 0, 3, 1, 4)  # [3, streams, heads, time, ·]
        seen = heads[1:] if past is None else torch.cat([past, heads[1:]], -2)
        places = torch.arange(seen.shape[-2])
        distance = places[-x.shape[1] :, None] - places
        query, key = self._turn(heads[0], places[-x.shape[1] :]), self._turn(seen[0], places)
        found = functional.scaled_dot_product_attention(query, key, seen[1], (distance >= 0) & (distance <= self.reach))
        x = x + self.dropout(self.mix(found.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.mlp(x)), seen[..., -self.reach :, :].detach()

    def _turn(self, x: Tensor, places: Tensor) -> Tensor:
        angles = places[:, None] * 1000 ** -torch.linspace(0, 1, self.head // 2)
        pairs = torch.view_as_complex(functional.rms_norm(x, x.shape[-1:]).unflatten(-1, (-1, 2)).contiguous())
        return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)).flatten(-2)
