"""What int8 costs in accuracy, against the same models in float32, on voxlingua."""

from dataclasses import replace

from common import accuracy, arguments, guesses

import tongues


def in_float32(model: tongues.Model) -> tongues.Model:
    def exact(system):
        return replace(system, front_end=replace(system.front_end, precision="float32"))

    stages = tuple(replace(stage, system=exact(stage.system)) for stage in model.stages)
    return tongues.load(replace(model, stages=stages))


if __name__ == "__main__":
    clips = tongues.read_corpus(arguments(__doc__).parse_args().speech / "voxlingua/test.csv")
    for name in ("fast", "balanced"):
        model = tongues.load(name)
        quantised, exact = guesses(model, clips), guesses(in_float32(model), clips)
        changed = sum(one != other for one, other in zip(quantised, exact, strict=True))
        print(
            f"{name}: int8 {accuracy(quantised, clips)}, "
            f"float32 {accuracy(exact, clips)}, {changed} differ"
        )
