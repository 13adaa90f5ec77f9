"""The building blocks of the convolutional networks."""

from torch import Tensor, nn
from torch.nn import functional

Pair = tuple[int, int]


def convolution(inputs: int, outputs: int, kernel: Pair, stride: Pair, padding: Pair) -> nn.Module:
    """A convolution, batch normalisation and a rectifier."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class ResidualBlock(nn.Module):
    """A dilated convolution and a pointwise one, added to their input. It starts as the identity."""

    def __init__(self, channels: int, inner: int, kernel: Pair, dilation: Pair = (1, 1)) -> None:
        super().__init__()
        padding = (kernel[0] // 2 * dilation[0], kernel[1] // 2 * dilation[1])
        self.path = nn.Sequential(
            nn.Conv2d(channels, inner, kernel, 1, padding, dilation, bias=False),
            nn.BatchNorm2d(inner),
            nn.ReLU(inplace=True),
            nn.Conv2d(inner, channels, 1, bias=False),
            nn.BatchNorm2d(channels),
        )
        nn.init.zeros_(self.path[-1].weight)

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.relu(inputs + self.path(inputs))
