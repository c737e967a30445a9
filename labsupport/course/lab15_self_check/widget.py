"""A sitting with buttons. Each one makes a call that the learner could have typed."""

import base64
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...display import Markdown
from ...plots import Picture
from .item import Item

if TYPE_CHECKING:
    from .sitting import Sitting


class Panel:
    def __init__(self, sitting: "Sitting", items: Sequence[Item]) -> None:
        import ipywidgets

        def button(label: str, act: Callable[[], None], style: str = "") -> Any:
            made = ipywidgets.Button(description=label, button_style=style)
            made.on_click(lambda _: act())
            return made

        class Box(ipywidgets.VBox):
            def __repr__(self) -> str:
                return "Run this cell in JupyterLab to get the controls."

        self._sitting, self._items = sitting, items
        self._number = next(iter(sitting.unanswered()), 1)
        # Output widgets render Markdown as a cell does, so that links to the labs work.
        self._asked, self._more, self._lines = (ipywidgets.Output() for _ in range(3))
        self._letters = {
            letter: ipywidgets.ToggleButton(description=letter, layout={"width": "3.5em"})
            for letter in "abcde"
        }
        for toggle in self._letters.values():
            toggle.observe(self._keep_one, "value")
        self._typed = ipywidgets.Text(placeholder="a whole number", layout={"width": "11em"})
        self._inputs = ipywidgets.HBox()
        self._submit = button("Answer", self._answer, "primary")
        self._after_answering = [
            button("Explain all", self._explain),
            button("See it run", self._run),
        ]
        self._retry = button("Retry a missed one", self._next_missed)
        moves = [
            button("Previous", lambda: self._go(self._number - 1)),
            button("Next", lambda: self._go(self._number + 1)),
            button("Result", lambda: _fill(self._more, sitting.result())),
            self._retry,
        ]
        controls = ipywidgets.HBox([self._inputs, self._submit, *self._after_answering])
        self.box = Box([ipywidgets.HBox(moves), self._asked, controls, self._more, self._lines])
        self._go(self._number)

    def _go(self, number: int) -> None:
        self._number = (number - 1) % len(self._items) + 1
        self._typed.value = ""
        for toggle in self._letters.values():
            toggle.value = False
        toggles = [self._letters[letter] for letter in self._item.claims]
        self._inputs.children = toggles or [self._typed]
        self._show(self._sitting.question(self._number))

    @property
    def _item(self) -> Item:
        return self._items[self._number - 1]

    def _keep_one(self, change: Any) -> None:
        # In the dark theme, a pressed grey button looks like the others.
        change.owner.button_style = "primary" if change.new else ""
        if change.new and len(self._item.key) == 1:
            for toggle in self._letters.values():
                toggle.value = toggle is change.owner

    def _answer(self) -> None:
        chosen = ", ".join(letter for letter, toggle in self._letters.items() if toggle.value)
        if given := chosen or self._typed.value.strip():
            self._show(self._sitting.answer(self._number, given))
        else:
            _fill(self._more, Markdown("Choose or type an answer first."))

    def _explain(self) -> None:
        _fill(self._more, self._sitting.explain(self._number))

    def _run(self) -> None:
        _fill(self._more, Markdown("Running …"))
        shown = self._sitting.run(self._number)
        _fill(self._more, shown.words, shown.picture)

    def _next_missed(self) -> None:
        if missed := self._sitting.missed():
            self._go(next((number for number in missed if number > self._number), missed[0]))

    def _show(self, asked: Markdown) -> None:
        _fill(self._asked, asked)
        _fill(self._more)
        for control in self._after_answering:
            control.disabled = self._number in self._sitting.unanswered()
        self._retry.disabled = not self._sitting.missed()
        lines = "\n".join(self._sitting.lines())
        how = "Your answers so far are saved. To record them in the notebook, put this in a cell:"
        _fill(self._lines, Markdown(f"{how}\n\n```python\n{lines}\n```") if lines else None)


def _fill(output: Any, *parts: Markdown | Picture | None) -> None:
    output.outputs = tuple(
        {"output_type": "display_data"} | _bundle(part) for part in parts if part
    )


def _bundle(part: Markdown | Picture) -> dict[str, Any]:
    if isinstance(part, Markdown):
        return {"data": {"text/markdown": part.text, "text/plain": part.text}, "metadata": {}}
    data, metadata = part._repr_mimebundle_()
    image = base64.b64encode(data["image/png"]).decode()
    return {"data": data | {"image/png": image}, "metadata": metadata}
