"""Repeats that fold into good stems without being miRNAs."""

from random import Random

from Bio.Seq import reverse_complement_rna

#: A base and one that pairs with it, G-U included.
_PARTNERS = {"A": "U", "C": "G", "G": "CU", "U": "AG"}


class Repeats:
    """Each public method makes one sequence."""

    def __init__(self, seed: int, alus: list[str]) -> None:
        self.random, self.alus = Random(seed), alus

    def _length(self, least: int, most: int) -> int:
        """Each doubling of the length is equally likely."""
        return round(least * (most / least) ** self.random.random())

    def _bases(self, length: int) -> str:
        gc = self.random.betavariate(8, 9)
        return "".join(self.random.choices("ACGU", [1 - gc, gc, gc, 1 - gc], k=length))

    def _decayed(self, text: str, most: float) -> str:
        """With up to the share `most` of its bases changed, lost or added to."""
        letters = list(text)
        count = round(self.random.uniform(0, most) * len(text))
        for at in self.random.sample(range(len(text)), count):
            new = self.random.choice("ACGU".replace(text[at], ""))
            letters[at] = self.random.choices([new, "", text[at] + new], [10, 1, 1])[0]
        return "".join(letters)

    def _inverted(self, arm: str, copy: str, longest_loop: int = 40) -> str:
        loop = self._bases(self._length(3, longest_loop))
        return arm + loop + reverse_complement_rna(copy)

    def perfect(self) -> str:
        arm = self._bases(self._length(18, self.random.choice([50, 200])))
        return self._inverted(arm, arm)

    def imperfect(self) -> str:
        """A short one that has decayed far is what a young miRNA is, so only long ones do."""
        arm = self._bases(self._length(25, 300))
        return self._inverted(arm, self._decayed(arm, min(0.15, 0.02 + len(arm) / 1000)))

    def alu_pair(self) -> str:
        """Like parts of two Alu elements, head to head or tail to tail."""
        length = min(self._length(35, 400), 280)
        start = self.random.randint(0, 280 - length)
        copies = [alu[start : start + length] for alu in self.random.sample(self.alus, 2)]
        arm, copy = map(self.random.choice([str, reverse_complement_rna]), copies)
        return self._inverted(arm, copy, 100)

    def simple(self) -> str:
        """A short unit in tandem: alone, or followed by one that pairs with it."""
        unit, length = self._bases(self._length(1, 8)), self._length(20, 100)
        partner = "".join(self.random.choice(_PARTNERS[base]) for base in reversed(unit))
        partner = self.random.choice([partner, reverse_complement_rna(unit)])
        copies = length // len(unit) + 1
        between = self._bases(self.random.choice([0, 4, 10]))
        text = self.random.choice(
            [unit * 2 * copies, *2 * [unit * copies + between + partner * copies]]
        )
        return self._decayed(text, 0.08)
