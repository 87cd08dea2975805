"""The substitution parameters of TPC-H, by the rules of clauses 2.4.1.3 to 2.4.22.3.

Seed 0 gives the specification's validation values. Any other seed draws each parameter uniformly
from its domain. The draws follow the specification's rules, not the random stream of its `qgen`.
"""

from collections.abc import Sequence
from random import Random

Parameters = dict[str, str | int]

REGION_NATIONS = {
    "AFRICA": ["ALGERIA", "ETHIOPIA", "KENYA", "MOROCCO", "MOZAMBIQUE"],
    "AMERICA": ["ARGENTINA", "BRAZIL", "CANADA", "PERU", "UNITED STATES"],
    "ASIA": ["INDIA", "INDONESIA", "JAPAN", "CHINA", "VIETNAM"],
    "EUROPE": ["FRANCE", "GERMANY", "ROMANIA", "RUSSIA", "UNITED KINGDOM"],
    "MIDDLE EAST": ["EGYPT", "IRAN", "IRAQ", "JORDAN", "SAUDI ARABIA"],
}
REGIONS = list(REGION_NATIONS)
REGION_OF = {nation: region for region, nations in REGION_NATIONS.items() for nation in nations}
NATIONS = list(REGION_OF)
SEGMENTS = ["AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"]
SHIP_MODES = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
TYPE_SYLLABLES = [
    ["STANDARD", "SMALL", "MEDIUM", "LARGE", "ECONOMY", "PROMO"],
    ["ANODIZED", "BURNISHED", "PLATED", "POLISHED", "BRUSHED"],
    ["TIN", "NICKEL", "BRASS", "STEEL", "COPPER"],
]
CONTAINER_SYLLABLES = [
    ["SM", "LG", "MED", "JUMBO", "WRAP"],
    ["CASE", "BOX", "BAG", "JAR", "PKG", "PACK", "CAN", "DRUM"],
]
COLORS = """
    almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished
    chartreuse chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab
    firebrick floral forest frosted gainsboro ghost goldenrod green grey honeydew hot indian ivory
    khaki lace lavender lawn lemon light lime linen magenta maroon medium metallic midnight mint
    misty moccasin navajo navy olive orange orchid pale papaya peach peru pink plum powder puff
    purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel
    tan thistle tomato turquoise violet wheat white yellow
""".split()

VALIDATION: dict[str, Parameters] = {
    "q1": {"delta": 90},
    "q2": {"size": 15, "type": "BRASS", "region": "EUROPE"},
    "q3": {"segment": "BUILDING", "date": "1995-03-15"},
    "q4": {"date": "1993-07-01"},
    "q5": {"region": "ASIA", "date": "1994-01-01"},
    "q6": {"date": "1994-01-01", "discount": "0.06", "quantity": 24},
    "q7": {"nation1": "FRANCE", "nation2": "GERMANY"},
    "q8": {"nation": "BRAZIL", "region": "AMERICA", "type": "ECONOMY ANODIZED STEEL"},
    "q9": {"color": "green"},
    "q10": {"date": "1993-10-01"},
    "q11": {"nation": "GERMANY"},
    "q12": {"shipmode1": "MAIL", "shipmode2": "SHIP", "date": "1994-01-01"},
    "q13": {"word1": "special", "word2": "requests"},
    "q14": {"date": "1995-09-01"},
    "q15": {"date": "1996-01-01"},
    "q16": {
        "brand": "Brand#45",
        "type": "MEDIUM POLISHED",
        "sizes": "49, 14, 23, 45, 19, 3, 36, 9",
    },
    "q17": {"brand": "Brand#23", "container": "MED BOX"},
    "q18": {"quantity": 300},
    "q19": {"quantity1": 1, "quantity2": 10, "quantity3": 20}
    | {"brand1": "Brand#12", "brand2": "Brand#23", "brand3": "Brand#34"},
    "q20": {"color": "forest", "date": "1994-01-01", "nation": "CANADA"},
    "q21": {"nation": "SAUDI ARABIA"},
    "q22": {"codes": "'13', '31', '23', '29', '30', '18', '17'"},
}


class Draw(Random):
    """A random stream that knows the domains which several queries share."""

    def month(self, first: tuple[int, int], last: tuple[int, int]) -> str:
        """The first day of a month between two (year, month) pairs, both included."""
        start, end = (year * 12 + month - 1 for year, month in (first, last))
        year, month = divmod(self.randint(start, end), 12)
        return f"{year}-{month + 1:02}-01"

    def year(self) -> str:
        return f"{self.randint(1993, 1997)}-01-01"

    def brand(self) -> str:
        return f"Brand#{self.randint(1, 5)}{self.randint(1, 5)}"

    def words(self, syllables: Sequence[Sequence[str]]) -> str:
        return " ".join(self.choice(choices) for choices in syllables)

    def pair(self, name: str, domain: Sequence[str]) -> Parameters:
        """Two different values, as NAME1 and NAME2."""
        first, second = self.sample(domain, 2)
        return {f"{name}1": first, f"{name}2": second}


def draw_all(draw: Draw) -> dict[str, Parameters]:
    market = draw.choice(NATIONS)
    return {
        "q1": {"delta": draw.randint(60, 120)},
        "q2": {
            "size": draw.randint(1, 50),
            "type": draw.choice(TYPE_SYLLABLES[2]),
            "region": draw.choice(REGIONS),
        },
        "q3": {"segment": draw.choice(SEGMENTS), "date": f"1995-03-{draw.randint(1, 31):02}"},
        "q4": {"date": draw.month((1993, 1), (1997, 10))},
        "q5": {"region": draw.choice(REGIONS), "date": draw.year()},
        "q6": {
            "date": draw.year(),
            "discount": f"0.0{draw.randint(2, 9)}",
            "quantity": draw.randint(24, 25),
        },
        "q7": draw.pair("nation", NATIONS),
        "q8": {"nation": market, "region": REGION_OF[market], "type": draw.words(TYPE_SYLLABLES)},
        "q9": {"color": draw.choice(COLORS)},
        "q10": {"date": draw.month((1993, 2), (1995, 1))},
        "q11": {"nation": draw.choice(NATIONS)},
        "q12": draw.pair("shipmode", SHIP_MODES) | {"date": draw.year()},
        "q13": {
            "word1": draw.choice(["special", "pending", "unusual", "express"]),
            "word2": draw.choice(["packages", "requests", "accounts", "deposits"]),
        },
        "q14": {"date": draw.month((1993, 1), (1997, 12))},
        "q15": {"date": draw.month((1993, 1), (1997, 10))},
        "q16": {
            "brand": draw.brand(),
            "type": draw.words(TYPE_SYLLABLES[:2]),
            "sizes": ", ".join(str(size) for size in draw.sample(range(1, 51), 8)),
        },
        "q17": {"brand": draw.brand(), "container": draw.words(CONTAINER_SYLLABLES)},
        "q18": {"quantity": draw.randint(312, 315)},
        "q19": {
            "quantity1": draw.randint(1, 10),
            "quantity2": draw.randint(10, 20),
            "quantity3": draw.randint(20, 30),
            **{f"brand{number}": draw.brand() for number in (1, 2, 3)},
        },
        "q20": {"color": draw.choice(COLORS), "date": draw.year(), "nation": draw.choice(NATIONS)},
        "q21": {"nation": draw.choice(NATIONS)},
        # A country code is a nation's key plus 10 (clause 4.2.2.9).
        "q22": {"codes": ", ".join(f"'{code}'" for code in draw.sample(range(10, 35), 7))},
    }


def parameters(seed: int, scale_factor: float) -> dict[str, Parameters]:
    """The values of every template's placeholders, by query name."""
    chosen = VALIDATION if seed == 0 else draw_all(Draw(seed))
    fraction = f"{0.0001 / scale_factor:.10f}".rstrip("0")
    return chosen | {"q11": chosen["q11"] | {"fraction": fraction}}
