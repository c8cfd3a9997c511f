"""Labels for the probabilities of a result, shared by text output, plots and tables."""

_FULL_PRECISION_THRESHOLD = 1 - 1e-9


def format_probability(probability: float) -> str:
    """Format to 12 significant digits, or in full if that would lose the difference from 1."""
    is_near_one = _FULL_PRECISION_THRESHOLD < probability < 1
    return repr(float(probability)) if is_near_one else f"{probability:.12g}"


def format_chance_label(birth: float, death: float, table: str = "") -> str:
    """Return a label such as "p = 0.9" or "birth = 0.5, death = 1, table b2=0.004"."""
    if birth == death:
        label = f"p = {format_probability(birth)}"
    else:
        label = f"birth = {format_probability(birth)}, death = {format_probability(death)}"
    return f"{label}, table {table}" if table else label
