"""Phone n-grams: accuracy against the floor for unseen sequences, and by order and transcriber."""

from matplotlib.figure import Figure
from protocol import arguments, compare, training_and_test, write_table

import tongues

PAPER = {"system": "prlm", "preset": "paper"}
FLOORS = (-2, -3, -4, -6, -8, -10, -14, -20)
SYSTEMS = {
    **{f"paper, order {order}": {**PAPER, "order": order} for order in (1, 2, 3)},
    "paper, distinctive phones": {**PAPER, "order": 1, "distinctive": 4},
    "paper, learned units": {**PAPER, "transcribers": "units"},
    "interpolated trigrams": {"system": "prlm", "transcribers": "phones"},
    "interpolated, phones and units": {"system": "prlm", "transcribers": "phones,units"},
}

if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    training, test = training_and_test(options, test_share=0.2)
    compare(SYSTEMS, training, test, (3, 10), options.out)

    figure, rows = Figure((6, 4), layout="constrained"), []
    axes = figure.subplots()
    for order in (1, 2, 3):
        models = (tongues.train(training, **PAPER, order=order, floor=floor) for floor in FLOORS)
        accuracies = [model.held_out.accuracy for model in models]
        axes.plot(FLOORS, [100 * one for one in accuracies], "o-", label=f"order {order}")
        rows.append([order, *(f"{one:.1%}" for one in accuracies)])
    axes.set(xlabel="Natural log of the floor", ylabel="Accuracy on held-out folds, %")
    axes.legend(frameon=False)
    figure.savefig(options.out / "floor.png")
    write_table(options.out / "floor.md", ["Order", *map(str, FLOORS)], rows)
