import re


def numbers(text):
    return re.findall(r"\d+", text)


def check_right_number(query, output, context):
    """The only number given is the reference."""
    found = numbers(output)
    return found == [str(context["reference"])] if found else None


def check_length(query, output, context):
    """Length of the output."""
    return len(output)
