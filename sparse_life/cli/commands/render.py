"""`sparse-life render`: write an image or an animation."""

from typing import Annotated

import typer

from ...errors import add_error_context, escape_unprintable
from ...formats import animation
from ...values.parsers import parse_generations, parse_size
from .. import options
from ..options import (
    FILE_HELP,
    OptionalText,
    SimulationOverrides,
    create_option,
    create_read_options,
    parse_optional_option,
    validate_output_path,
)
from ..outputs import OutputWriter
from ..terminal import show_progress, validate_option


def render(
    file: Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)],
    output: Annotated[
        str, create_option("-o", "--output", metavar="OUT", help=".png, or .gif for a run.")
    ],
    generations: Annotated[
        OptionalText,
        create_option("-g", "--generations", metavar="N", help="Generations: 0, or 100 for a GIF."),
    ] = None,
    step: Annotated[
        OptionalText, create_option("--step", metavar="N", help="Generations per frame.")
    ] = None,
    size: Annotated[
        OptionalText, create_option("--size", metavar="WxH", help="Maximum pixels: 800x600.")
    ] = None,
    probability: options.ProbabilityOption = None,
    birth: options.BirthOption = None,
    death: options.DeathOption = None,
    table: options.TableOption = None,
    seed: options.SeedOption = None,
    rule: options.RuleOption = None,
    rules: options.RuleDirectoriesOption = None,
) -> None:
    """Draw a pattern as a PNG, or its run as an animated GIF."""
    read_options = create_read_options(rules)
    overrides = SimulationOverrides.parse(
        rule, probability, birth, death, table, seed, read_options
    )
    generation_count = parse_optional_option("-g", parse_generations, generations)
    frame_step = parse_optional_option("--step", parse_generations, step)
    with validate_option("--size"):
        image_size = animation.validate_image_size(
            animation.DEFAULT_IMAGE_SIZE if size is None else parse_size(size)
        )
    validate_output_path("-o", output, animation.validate_image_path)
    if is_animation := animation.is_animation_path(output):
        with validate_option("--step"):
            animation_length = (
                animation.DEFAULT_ANIMATION_GENERATIONS
                if generation_count is None
                else generation_count
            )
            animation.resolve_frame_step(animation_length, frame_step, image_size)
    with add_error_context(file):
        start = overrides.read_simulation(file)
        with show_progress(f"Drawing {output}"):
            content = animation.render_to_bytes(
                start, is_animation, generation_count, frame_step, image_size
            )
    outputs = OutputWriter()
    outputs.save_bytes(lambda: [content], output)
    outputs.raise_errors()
    seed_suffix = "" if start.chance.is_deterministic else f": seed {start.seed}"
    print(escape_unprintable(output) + seed_suffix, flush=True)
