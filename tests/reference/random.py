"""The counter-based generator, on Python integers."""

import jax
import numpy as np

WORD, HALF = 2**64, 2**32


def mix64(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB % WORD
    return x ^ x >> 31


def mix32(x):
    x = (x ^ x >> 16) * 0x85EBCA6B % HALF
    x = (x ^ x >> 13) * 0xC2B2AE35 % HALF
    return x ^ x >> 16


class Random:
    def __init__(self, state=0):
        self.state = state

    @staticmethod
    def from_key(key):
        random = Random()
        for word in np.asarray(jax.random.key_data(key)).tolist():
            random = random.fork(word)
        return random

    def bits(self, draw):
        return mix64((self.state + (int(draw) + 1) * 0x9E3779B97F4A7C15) % WORD)

    def fork(self, item):
        return Random(self.bits(item))

    def below(self, draw, n):
        return self.bits(draw) * int(n) // WORD

    def unit(self, draw):
        return (self.bits(draw) >> 11) / 2**53

    def aside(self):
        return self.fork(WORD - 2)

    def permute(self, x):
        return mix32((mix32(x ^ self.state % HALF) + self.state // HALF) % HALF)

    def subset(self, n, k):
        chosen, half, low = [], n // 2, 0
        if n <= 64 or k <= 32:
            for j in range(k):
                drawn = self.below(j, n - k + j + 1)
                chosen.append(n - k + j if drawn in chosen else drawn)
            return chosen
        for j in range(k):
            low += self.below(j + 2, n - j) < half - low
        high = self.fork(1).subset(n - half, k - low)
        return self.fork(0).subset(half, low) + [half + j for j in high]
