"""How far apart two colours look, also to those who lack one kind of cone."""
import math

# Machado, Oliveira and Fernandes (2009) at full severity, on linear RGB.
VISIONS = {
    "normal": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "protan": [(0.152286, 1.052583, -0.204868), (0.114503, 0.786281, 0.099216), (-0.003882, -0.048116, 1.051998)],
    "deutan": [(0.367322, 0.860646, -0.227968), (0.280085, 0.672501, 0.047413), (-0.011820, 0.042940, 0.968881)],
    "tritan": [(1.255528, -0.076749, -0.178779), (-0.078411, 0.930809, 0.147602), (0.004733, 0.691367, 0.303900)],
}

# Ottosson's Oklab.
TO_CONES = [(0.4122214708, 0.5363325363, 0.0514459929), (0.2119034982, 0.6806995451, 0.1073969566),
            (0.0883024619, 0.2817188376, 0.6299787005)]
TO_OKLAB = [(0.2104542553, 0.7936177850, -0.0040720468), (1.9779984951, -2.4285922050, 0.4505937099),
            (0.0259040371, 0.7827717662, -0.8086757660)]


def times(matrix, vector):
    return [sum(a * b for a, b in zip(row, vector)) for row in matrix]


def seen(colour, vision):
    """#rrggbb in Oklab."""
    shares = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
    simulated = [min(max(light, 0), 1) for light in times(VISIONS[vision], linear)]
    return times(TO_OKLAB, [cone ** (1 / 3) for cone in times(TO_CONES, simulated)])


def distance(one, other, vision):
    """From black to white is 100, and about 2 can just be noticed."""
    return 100 * math.sqrt(sum((a - b) ** 2 for a, b in zip(seen(one, vision), seen(other, vision))))
