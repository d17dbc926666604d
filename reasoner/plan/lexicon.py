"""Word lists that the parser and the executor share: nouns, colours, clothes and places."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

from memory_schema.text.english import COLOURS, plural, with_article

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBERS = {word: value for value, word in enumerate(_UNITS)} | {
    word: 20 + 10 * at for at, word in enumerate(_TENS)
}

ORDINALS = {
    word: value
    for value, word in enumerate(
        "first second third fourth fifth sixth seventh eighth ninth tenth".split()
    )
} | {"earliest": 0, "last": -1, "latest": -1, "final": -1, "penultimate": -2}

MONTHS = """january february march april may june july august september october november
    december""".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

# Word -> the basic colours that it may mean.
SHADES: dict[str, tuple[str, ...]] = {colour: (colour,) for colour in COLOURS} | {
    **dict.fromkeys(("cream", "ivory", "off-white"), ("white",)),
    **dict.fromkeys(("beige", "tan", "khaki"), ("brown", "white")),
    **dict.fromkeys(("maroon", "burgundy", "crimson", "scarlet"), ("red",)),
    **dict.fromkeys(("teal", "turquoise", "cyan"), ("blue", "green")),
    "navy": ("blue",),
    "silver": ("grey",),
    "violet": ("purple",),
    "gold": ("yellow",),
    "dark": ("black",),
    "pale": ("white", "grey"),
    "light": ("white", "grey"),
}

TOPS = """blazer blouse cardigan coat dress hoodie jacket jumper overalls overcoat parka pullover
    raincoat shirt suit sweater sweatshirt t-shirt tee tshirt vest""".split()
BOTTOMS = "jeans leggings pants shorts skirt slacks trousers".split()
CLOTHES = "clothes clothing outfit attire top tops something anything".split()
HEADWEAR = "beanie cap glasses hardhat hat helmet hood mask scarf spectacles sunglasses".split()
ACCESSORIES = [*HEADWEAR, *"apron boots gloves shoes sneakers trainers uniform".split()]
GARMENTS = {
    word: garment
    for garment in (*TOPS, *BOTTOMS, *ACCESSORIES)
    for word in (garment, plural(garment))
} | dict.fromkeys(CLOTHES, "clothes")
# The region of a track's box in which a trait shows.
CropPart = Literal["whole", "head", "upper", "lower", "around"]
# Objects that are too small for their absence to be claimed.
SMALL = frozenset(
    """badge beard book bottle card cigarette cup earrings glasses gloves gun key keys knife mask
    money moustache paper pen phone ring spectacles sunglasses tattoo tie wallet watch weapon
    something anything""".split()
)
PORTABLE = frozenset(
    "backpack umbrella handbag suitcase bottle cup laptop book knife skateboard".split()
) | {"cell phone", "sports ball"}

# A word for ground -> the labels of the regions that match it.
GROUNDS = {
    **dict.fromkeys(("grass", "lawn"), "grass"),
    **dict.fromkeys(("road", "pavement", "sidewalk", "path", "footpath"), "road pavement"),
    **dict.fromkeys(("stairs", "steps"), "stairs"),
    "sand": "sand",
}
INDOORS = """bathroom, bedroom, classroom, corridor, factory, garage, gym, hall, hallway, kitchen,
    laboratory, living room, lobby, office, restaurant, shop, shopping mall, staircase, station,
    studio, warehouse""".replace("\n   ", "").split(", ")
OUTDOORS = """beach, campus, car park, city, courtyard, driveway, field, forest, garden, park,
    street, yard""".replace("\n   ", "").split(", ")
PLACES = {place: place for place in (*INDOORS, *OUTDOORS)} | {
    "mall": "shopping mall",
    "shopping centre": "shopping mall",
    "shopping center": "shopping mall",
    "store": "shop",
    "lab": "laboratory",
    "foyer": "lobby",
    "reception": "lobby",
    "parking lot": "car park",
    "woods": "forest",
    "meadow": "field",
}

# These name the footage or all that it shows, and so set no condition.
FRAME = (
    r"(?:field of )?views?|frames?|pictures?|scenes?|shots?|sight|screen|videos?|footage|clips?"
    r"|recordings?|cameras?|feeds?|films?|movies?|trailer|room|area|space|place|premises|site|image"
)
VIEWS = r"(?:cameras?|cams?|views?|angles?|feeds?|videos?|clips?|recordings?|files?)"
DETERMINERS = frozenset("a an the any some this that these those his her their its".split())
AUXILIARIES = frozenset(
    "is are was were be been being do does did has have had can could will would 's".split()
)
PREPOSITIONS = frozenset(
    """in on at by with near beside behind under over above below across along around against
    between through into onto off from of to for down up inside outside within past toward towards
    next about out among""".split()
)
# They say that something is seen, which every question takes for granted.
SEEN = frozenset(
    """see sees seen saw spot spotted detect detects detected visible present show shows shown
    showed capture captures captured catch caught record records recorded filmed contain contains
    feature features featured observed found noticed count counted""".split()
)
# Function words that express logic or order, which no image match can decide.
LOGIC = frozenset(
    """not no nobody none nothing never without except but or and after before while when until
    since during than more less fewer most least fewest same other another else both each every only
    again together twice once my our your what where why how who whom whose which if longest
    shortest longer shorter previous then there here ever still also just right we you i me us it
    he she they him them as so because , all alone""".split()
)

_PEOPLE = """anyone anybody someone somebody visitor guest pedestrian human individual person
    customer shopper passer-by passerby walker occupant figure folk everyone everybody""".split()
# Nouns for people that depend on the setting, and not on appearance.
ROLES = frozenset(
    """worker employee student pupil player participant attendee patient resident passenger subject
    character actor client patron commuter traveller bystander""".split()
)
# People who are found as their moving vehicle.
RIDERS = {"cyclist": ("bicycle",), "motorcyclist": ("motorcycle",)}
_VEHICLES = ("car", "truck", "bus", "motorcycle", "bicycle", "train", "boat", "airplane")
_ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
# The labels of what shows itself by moving, even where the detector misses it.
MOBILE = frozenset(("person", *_VEHICLES, *_ANIMALS))
_ROAD = ("car", "truck", "bus")

# COCO names these but has no boxes of them, so a detector that lists them all finds none.
_NEVER_BOXED = frozenset(
    "street sign,hat,shoe,eye glasses,plate,mirror,window,desk,door,blender".split(",")
)

# Word -> the detector's labels that it means.
_SYNONYMS = {
    **RIDERS,
    "vehicle": _VEHICLES,
    "animal": _ANIMALS,
    "pet": ("cat", "dog"),
    "automobile": ("car",),
    "lorry": ("truck",),
    "motorbike": ("motorcycle",),
    "bike": ("bicycle", "motorcycle"),
    "plane": ("airplane",),
    "aeroplane": ("airplane",),
    **dict.fromkeys(("bag", "luggage", "baggage"), ("backpack", "handbag", "suitcase")),
    "rucksack": ("backpack",),
    "purse": ("handbag",),
    **dict.fromkeys(("phone", "mobile phone", "smartphone"), ("cell phone",)),
    "sofa": ("couch",),
    "table": ("dining table",),
    "television": ("tv",),
    "plant": ("potted plant",),
    "ball": ("sports ball",),
    "fridge": ("refrigerator",),
}
# Word -> the labels that it is a kind of, and the option that its looks must show.
_KINDS = {
    **dict.fromkeys(("man", "guy", "gentleman", "male", "bloke"), (("person",), "a man")),
    **dict.fromkeys(("woman", "lady", "female", "girl"), (("person",), "a woman")),
    **dict.fromkeys(("child", "kid", "baby", "toddler", "boy"), (("person",), "a child")),
    "adult": (("person",), "an adult"),
    **{kind: (_ROAD, f"a {kind}") for kind in ("van", "pickup", "taxi")},
    **{kind: (_ROAD, f"an {kind}") for kind in ("suv", "ambulance")},
}


class Noun(NamedTuple):
    singular: str
    labels: tuple[str, ...]
    # For a noun narrower than its labels, what it must look like: "a woman".
    kind: str = ""

    @property
    def is_person(self) -> bool:
        return self.labels == ("person",)


PERSON = Noun("person", ("person",))


def detectable(labels: Collection[str]) -> tuple[str, ...]:
    unlearned = _NEVER_BOXED if _NEVER_BOXED.issubset(labels) else ()
    return tuple(label for label in labels if label not in unlearned)


def nouns(labels: Collection[str]) -> dict[str, Noun]:
    """Return every word, singular and plural, for something that these labels can name."""
    return _nouns(detectable(labels))


@lru_cache(maxsize=4)
def _nouns(labels: tuple[str, ...]) -> dict[str, Noun]:
    table = {}
    plain = _SYNONYMS | {label.casefold(): (label,) for label in labels}
    for word, (meant, kind) in (_KINDS | {w: (meant, "") for w, meant in plain.items()}).items():
        if known := tuple(label for label in meant if label in labels):
            table[word] = table[plural(word)] = Noun(word, known, kind)
    if "person" in table:
        table |= dict.fromkeys([*_PEOPLE, *map(plural, _PEOPLE), "persons", "passers-by"], PERSON)
        table["gentlemen"] = table["gentleman"]
    return table


def part_of(garment: str) -> CropPart:
    if garment in (*HEADWEAR, "hair"):
        return "head"
    return "lower" if garment in BOTTOMS else "whole" if garment in ACCESSORIES else "upper"


def wearing_text(words: str) -> str:
    is_mass = words.endswith("s") and not words.endswith("dress")
    return f"wearing {words if is_mass else with_article(words)}"
