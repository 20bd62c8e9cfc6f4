"""Reading a picture's SVG back."""

from xml.etree.ElementTree import fromstring

SVG = "{http://www.w3.org/2000/svg}"


def root(picture):
    return fromstring(picture.svg())


def texts(picture_or_element):
    element = root(picture_or_element) if hasattr(picture_or_element, "svg") else picture_or_element
    return [text.text for text in element.iter(f"{SVG}text")]


def groups(picture, name):
    """The groups that have this class."""
    return [g for g in root(picture).iter(f"{SVG}g") if name in g.get("class", "").split()]


def tips(picture):
    return [title.text for title in root(picture).iter(f"{SVG}title")]


def paints(picture):
    return {element.get(use) for element in root(picture).iter() for use in ("fill", "stroke")}
