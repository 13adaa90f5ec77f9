"""The word recogniser's two convolutional networks, in PyTorch."""

import unicodedata

import torch
from torch import Tensor, nn

from samehand.pipeline.training.layers import ResidualBlock, convolution

FEATURES = 256


class WordNetwork(nn.Module):
    """Describes every fourth column of a line, and scores each class there for CTC. Class 0 is the blank."""

    def __init__(self, alphabet: str) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            convolution(1, 32, (6, 6), (2, 2), (2, 2)),
            convolution(32, 64, (4, 4), (2, 2), (1, 1)),
            ResidualBlock(64, 96, (3, 3)),
            convolution(64, 128, (4, 3), (2, 1), (1, 1)),
            ResidualBlock(128, 128, (3, 3)),
            convolution(128, FEATURES, (4, 1), (1, 1), (0, 0)),
            ResidualBlock(FEATURES, FEATURES, (1, 3)),
        )
        self.context = nn.Sequential(*(ResidualBlock(FEATURES, FEATURES, (1, 3), (1, step)) for step in (2, 4, 1, 3)))
        self.register_buffer("parts", _parts(alphabet), persistent=False)
        self.weights = nn.Parameter(0.02 * torch.randn(FEATURES + 1, len(self.parts)))

    def forward(self, ink: Tensor) -> Tensor:
        """(n, 1, 32, w) gives frames (n, w / 4, FEATURES)."""
        return self.context(self.shapes(ink)).squeeze(2).transpose(1, 2)

    def head(self) -> Tensor:
        """The output layer, (FEATURES + 1, classes). Its last row is the bias."""
        return self.weights @ self.parts

    def scores(self, frames: Tensor) -> Tensor:
        """(t, FEATURES) give (t, classes) logits."""
        head = self.head()
        return torch.addmm(head[-1], frames.float(), head[:-1])


class FinderNetwork(nn.Module):
    """For each cell of 4 by 4 pixels: the log odds that a line runs through it, and that line's place and size."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(1, 16, (6, 6), (2, 2), (2, 2)),
            convolution(16, 32, (4, 4), (2, 2), (1, 1)),
            *(ResidualBlock(32, 32, (3, 3), dilation) for dilation in ((1, 1), (2, 2), (3, 4), (1, 8), (1, 1))),
            nn.Conv2d(32, 4, 1),
        )

    def forward(self, ink: Tensor) -> Tensor:
        """(n, 1, h, w) gives (n, 4, h / 4, w / 4), as `LineFinder` describes."""
        return self.layers(ink)


def _parts(alphabet: str) -> Tensor:
    """(parts, classes): a class's weights are its own plus its letter's and its accent's, so rare ones are learned."""
    classes = [{"blank"}, *({f"only {c}", *unicodedata.normalize("NFD", c)} for c in alphabet)]
    return torch.tensor([[float(part in own) for own in classes] for part in sorted(set().union(*classes))])
