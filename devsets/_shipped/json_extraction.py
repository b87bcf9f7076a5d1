"""Short notes from which three fields are to be copied into a JSON object."""

from collections.abc import Callable
from random import Random

from _shipped.problem import NAMES, Problem

Facts = dict[str, str | int]
Note = tuple[tuple[str, ...], Facts]  # ways to word the note, and the facts that each one states

CITIES = ("Oslo", "Lima", "Cairo", "Perth", "Kyoto", "Porto", "Dublin", "Quito", "Accra", "Riga")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
JSON_TYPES = {str: "string", int: "integer"}
REQUESTS = (
    "{note}\nExtract a JSON object with the keys {keys}. Reply with JSON only.",
    "Text: {note}\nReturn only a JSON object with {keys}.",
    "Convert to JSON with exactly these keys: {keys}.\n{note}",
)


def _person(rng: Random) -> Note:
    return (
        "{name} is {age} years old and lives in {city}.",
        "{name}, {age}, moved to {city} {spare} years ago.",
        "I met {name} at home in {city}. {name} has {spare} cats and just turned {age}.",
    ), {"name": rng.choice(NAMES), "age": rng.randint(18, 80), "city": rng.choice(CITIES)}


def _order(rng: Random) -> Note:
    items = ("lamps", "chairs", "mugs", "towels", "candles", "plates")
    return (
        "{customer} ordered {quantity} {item}.",
        "Please send {quantity} {item} to {customer} within {spare} days.",
        "{customer} first asked for {spare} {item}, then changed the order to {quantity}.",
    ), {"customer": rng.choice(NAMES), "item": rng.choice(items), "quantity": rng.randint(10, 40)}


def _trip(rng: Random) -> Note:
    origin, destination = rng.sample(CITIES, 2)
    return (
        "The flight from {origin} to {destination} costs {price} dollars.",
        "For {price} dollars you can reach {destination} from {origin}, at gate {spare}.",
        "{someone} paid {price} dollars to fly to {destination}, leaving from {origin}.",
    ), {"origin": origin, "destination": destination, "price": rng.randint(90, 900)}


def _meeting(rng: Random) -> Note:
    return (
        "{host} hosts the meeting on {day} in room {room}.",
        "On {day}, {spare} guests join their host {host} in room {room}.",
        "Room {room} is booked for {day}. {someone} is away, so {host} will host.",
    ), {"host": rng.choice(NAMES), "day": rng.choice(DAYS), "room": rng.randint(10, 450)}


def _weather(rng: Random) -> Note:
    return (
        "It will be {temperature} degrees in {city} on {day}.",
        "{day} in {city}: wind of {spare} knots, {temperature} degrees.",
        "{someone} says that {city} reached {temperature} degrees on {day}.",
    ), {"city": rng.choice(CITIES), "day": rng.choice(DAYS), "temperature": rng.randint(10, 35)}


def _pet(rng: Random) -> Note:
    animals = ("dog", "cat", "parrot", "rabbit", "tortoise", "hamster")
    return (
        "{owner} has a {color} {animal}.",
        "The {color} {animal} in flat {spare} belongs to {owner}.",
        "{someone} is feeding a {color} {animal} for its owner, {owner}.",
    ), {
        "owner": rng.choice(NAMES),
        "animal": rng.choice(animals),
        "color": rng.choice(("black", "white", "brown", "grey")),
    }


KINDS: dict[str, Callable[[Random], Note]] = {
    "person": _person,
    "order": _order,
    "trip": _trip,
    "meeting": _meeting,
    "weather": _weather,
    "pet": _pet,
}


def pose(rng: Random) -> Problem:
    """Draw one note; its reference is the object, and its metadata has the object's schema."""
    kind = rng.choice(list(KINDS))
    wordings, facts = KINDS[kind](rng)
    someone = rng.choice([name for name in NAMES if name not in facts.values()])
    note = rng.choice(wordings).format(spare=rng.randint(2, 9), someone=someone, **facts)
    types = {key: JSON_TYPES[type(value)] for key, value in facts.items()}
    described = [f'"{key}" ({name})' for key, name in types.items()]
    keys = ", ".join(described)
    schema = {
        "type": "object",
        "properties": {key: {"type": name} for key, name in types.items()},
        "required": list(facts),
        "additionalProperties": False,
    }
    query = rng.choice(REQUESTS).format(note=note, keys=keys)
    return Problem(query, facts, kind, {"schema": schema})
