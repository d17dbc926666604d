"""The words that the question grammar knows."""

from collections.abc import Collection
from typing import NamedTuple

from memory_schema.wording import plural

NUMBERS = {
    word: value
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve".split()
    )
} | {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}

ORDINALS = {
    word: value
    for value, word in enumerate(
        "first second third fourth fifth sixth seventh eighth ninth tenth".split()
    )
} | {"earliest": 0, "last": -1, "latest": -1, "final": -1}

CLOTHES = """blazer blouse cardigan clothes clothing coat dress hoodie jacket jeans jumper outfit
    overalls pants shirt shorts skirt suit sweater sweatshirt t-shirt tshirt top trousers
    vest""".split()
ACCESSORIES = "apron boots cap glasses hat helmet hood mask scarf shoes sunglasses uniform".split()
GARMENTS = [*CLOTHES, *ACCESSORIES]

_PEOPLE = "anyone anybody someone somebody visitor guest pedestrian human individual who whoever"
_VEHICLES = ("car", "truck", "bus", "motorcycle", "bicycle", "train", "boat", "airplane")
_ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")

# Word -> the detector's labels that it means.
_SAME = {
    **dict.fromkeys(_PEOPLE.split(), ("person",)),
    "vehicle": _VEHICLES,
    "animal": _ANIMALS,
    "pet": ("cat", "dog"),
    "automobile": ("car",),
    "lorry": ("truck",),
    "motorbike": ("motorcycle",),
    "bike": ("bicycle", "motorcycle"),
    "plane": ("airplane",),
    "aeroplane": ("airplane",),
    "bag": ("backpack", "handbag", "suitcase"),
    "rucksack": ("backpack",),
    "phone": ("cell phone",),
    "sofa": ("couch",),
    "table": ("dining table",),
    "television": ("tv",),
    "plant": ("potted plant",),
    "ball": ("sports ball",),
    "fridge": ("refrigerator",),
}
# Word -> the labels that it is a kind of. Its looks must be checked too.
_KINDS = {
    **dict.fromkeys("man woman lady guy boy girl child kid baby adult worker".split(), ("person",)),
    **dict.fromkeys("van pickup suv taxi ambulance".split(), ("car", "truck", "bus")),
    "puppy": ("dog",),
    "kitten": ("cat",),
}
# Each word beside what it is most usefully told apart from.
OPPOSITES = {
    "man": "woman",
    "guy": "woman",
    "boy": "girl",
    "woman": "man",
    "lady": "man",
    "girl": "boy",
    "child": "adult",
    "kid": "adult",
    "baby": "adult",
}

# These carry no condition, so leaving them out of a plan changes no answer.
FILLER = frozenset(
    """a an the any some there here ever is are was were be been being do does did has have had can
    could we you i me us it they he she please tell of that which at in on into to all total overall
    altogether see seen saw spot spotted detected visible present shown shows show captured caught
    recorded around view frame picture scene shot sight video footage clip recording camera cameras
    room area different distinct separate unique""".split()
)


class Noun(NamedTuple):
    singular: str
    labels: tuple[str, ...]
    # Narrower than its labels, as "woman" is than "person".
    is_kind: bool


def nouns(labels: Collection[str]) -> dict[str, Noun]:
    """Return every word, singular and plural, for something that these labels can name."""
    table = {}
    for words, is_kind in ((_KINDS, True), (_SAME, False), ({x: (x,) for x in labels}, False)):
        for word, meant in words.items():
            if known := tuple(label for label in meant if label in labels):
                plain = "person" if word in _PEOPLE.split() else word
                table[word] = table[plural(word)] = Noun(plain, known, is_kind)
    if "person" in table:
        table["persons"] = table["person"]
    return table
