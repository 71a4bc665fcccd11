"""ECAPA-TDNN at the size of SpeechBrain's VoxLingua107 model, with random weights, for timing."""

import torch
from faster_whisper import decode_audio
from torch import nn

MELS, WIDTH, SCALE, BOTTLENECK = 60, 1024, 8, 128


def tdnn(inputs, outputs, size=1, dilation=1):
    layer = nn.Conv1d(inputs, outputs, size, dilation=dilation, padding=dilation * (size // 2))
    return nn.Sequential(layer, nn.ReLU(), nn.BatchNorm1d(outputs))


class Block(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.first, self.last = tdnn(WIDTH, WIDTH), tdnn(WIDTH, WIDTH)
        self.scales = nn.ModuleList(
            tdnn(WIDTH // SCALE, WIDTH // SCALE, 3, dilation) for _ in range(SCALE - 1)
        )
        self.gate = nn.Sequential(
            nn.Conv1d(WIDTH, BOTTLENECK, 1),
            nn.ReLU(),
            nn.Conv1d(BOTTLENECK, WIDTH, 1),
            nn.Sigmoid(),
        )

    def forward(self, given):
        parts = list(self.first(given).chunk(SCALE, 1))
        for number, layer in enumerate(self.scales, 1):
            parts[number] = layer(
                parts[number] + parts[number - 1] if number > 1 else parts[number]
            )
        mixed = self.last(torch.cat(parts, 1))
        return given + mixed * self.gate(mixed.mean(2, keepdim=True))


class Ecapa(nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = torch.rand(MELS, 201)
        self.layers = nn.ModuleList([tdnn(MELS, WIDTH, 5), Block(2), Block(3), Block(4)])
        self.joining = tdnn(3 * WIDTH, 3 * WIDTH)
        self.attention = nn.Sequential(
            tdnn(9 * WIDTH, BOTTLENECK), nn.Tanh(), nn.Conv1d(BOTTLENECK, 3 * WIDTH, 1)
        )
        self.head = nn.Sequential(
            nn.Linear(6 * WIDTH, 256), nn.Linear(256, 512), nn.LeakyReLU(), nn.Linear(512, 107)
        )
        self.eval()

    @torch.inference_mode()
    def identify(self, path):
        samples = torch.from_numpy(decode_audio(str(path)))
        spectra = torch.stft(
            samples, 400, 160, window=torch.hamming_window(400), return_complex=True
        )
        mels = (self.filters @ spectra.abs().square() + 1e-10).log()
        states = [(mels - mels.mean(1, keepdim=True))[None]]
        for layer in self.layers:
            states.append(layer(states[-1]))
        joined = self.joining(torch.cat(states[2:], 1))
        context = (one.expand_as(joined) for one in torch.std_mean(joined, 2, keepdim=True))
        weights = self.attention(torch.cat([joined, *context], 1)).softmax(2)
        mean = (weights * joined).sum(2)
        spread = (weights * (joined - mean[..., None]).square()).sum(2).sqrt()
        return int(self.head(torch.cat([mean, spread], 1)).argmax())
