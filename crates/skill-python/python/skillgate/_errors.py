"""The one exception of the package."""


class SkillgateError(ValueError):
    """An argument that cannot be used, or a question that has no answer. The session goes on."""

    code: str
    """A stable name for its kind, such as `invalid-option` or `unknown-skill`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])
