"""Compiles the sources of one event type's parameters, for one call on one ABI, into copies and C.

A source is written as a Python expression, so Python's parser reads it. It is never run as Python.
"""

import ast
from typing import NoReturn

from abi import Abi, arguments, constants
from copies import COPY_LIMIT, FLAGS, KINDS, Copy, CopyKind
from model import Call, Param, SchemaError, Side

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.BitAnd: "&", ast.BitOr: "|", ast.RShift: ">>"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="},
    **{ast.And: "&&", ast.Or: "||", ast.Not: "!", ast.Invert: "~", ast.USub: "-"},
}
NAMED_FILE_PLANS = [[KINDS["string"], KINDS["named_file"], KINDS[base]] for base in ("base", "base_at")]
BUILT_IN = {"number": "record->header.number", "id": "generic_id(event)"}


def is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def either(condition: str, then: list[str], otherwise: list[str]) -> list[str]:
    return [f"if ({condition}) {{", *indented(then), "} else {", *indented(otherwise), "}"]


class Sources:
    def __init__(self, side: Side, call: Call, abi: Abi) -> None:
        self.side, self.call = side, call
        self.arguments = arguments(abi, call)
        self.constants = constants(abi, call)
        self.place = call.place
        self.used: set[str] = set()  # the arguments, and "result"
        self.named_copies: dict[Copy, str] = {}
        self.structs_read: list[str] = []
        self.kinds_read: set[CopyKind] = set()  # by the parameter at hand
        self.needing_payload: set[str] = set()  # the parameters that are absent unless the payload is wanted
        self.statements = {param.name: self.param(param) for param in side.params}
        if len(self.named_copies) > COPY_LIMIT:
            self.fail(f"an event type can have {COPY_LIMIT} copies at most")
        kinds = [copy.kind for copy, _ in self.copies()]
        if KINDS["named_file"] in kinds and kinds not in NAMED_FILE_PLANS:
            self.fail("a named_file needs the string of its name before it, its base after it, and no other copy")

    def fail(self, message: str) -> NoReturn:
        raise SchemaError(f"{self.place}: {message} (in the call {self.call.name})")

    def copies(self) -> list[tuple[Copy, str]]:
        return sorted(self.named_copies.items(), key=lambda entry: entry[0].kind.comes_last)

    def parse(self, text: str) -> ast.expr:
        try:
            return ast.parse(" ".join(text.split()), mode="eval").body
        except SyntaxError:
            self.fail(f"'{text}' is not an expression")

    def resolve(self, node: ast.expr) -> tuple[ast.expr, str | None]:
        """What a name given by `with` stands for, and that name."""
        if isinstance(node, ast.Name) and node.id in self.side.event.bindings:
            return self.parse(self.side.event.bindings[node.id]), node.id
        return node, None

    def register(self, node: ast.expr) -> int | str:
        name = node.id if isinstance(node, ast.Name) else ""
        if name == "result" and self.side.is_exit:
            return "SD_RESULT"
        if name not in self.arguments:
            self.fail(f"a copy needs an argument here, not '{ast.unparse(node)}'")
        return self.arguments[name].register

    def constant(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(value)):
                return value
            case ast.Name(id=name) if name in self.constants:
                return self.constants[name]
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                return self.constant(left) * self.constant(right)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return self.constant(left) + self.constant(right)
        self.fail(f"a copy needs a constant here, not '{ast.unparse(node)}'")

    def copy(self, node: ast.expr) -> tuple[Copy, str] | None:
        """If the node is a copy, adds it to the copy plan once, and gives it with its variable."""
        node, name = self.resolve(node)
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in KINDS):
            return None
        if self.call not in self.side.event.calls:
            self.fail("only the record of a system call holds copies")
        kind = KINDS[node.func.id]
        self.kinds_read.add(kind)
        flags = [ast.unparse(flag) for flag in node.args[len(kind.operands) :]]
        if len(node.args) < len(kind.operands) or not set(flags) <= set(FLAGS):
            self.fail(f"{node.func.id} takes ({', '.join(kind.operands)}), then any of {', '.join(FLAGS)}")
        given = dict(zip(kind.operands, node.args)) | {str(word.arg): word.value for word in node.keywords}
        if "given" in given:
            given["count"] = condition = given.pop("given")
            if isinstance(condition, ast.BinOp) and isinstance(condition.op, ast.BitAnd) and node.func.id == "socket":
                given |= {"count": condition.left, "unit": condition.right}
            flags.append("if_given")
        members: dict[str, int | str] = {"limit": kind.limit} if kind.limit else {}
        for key, value in given.items():
            members[key] = self.register(value) if key in ("value", "count") else self.constant(value)
        copy = Copy(kind, tuple(flags), tuple(members.items()))
        name = name or "_".join([*(ast.unparse(value) for value in node.args[:1]), node.func.id])
        return copy, self.named_copies.setdefault(copy, name)

    def name(self, name: str) -> str:
        if name in self.arguments or (name == "result" and self.side.is_exit):
            self.used.add(name)
            return name
        if name in self.constants:
            return str(self.constants[name])
        if name not in BUILT_IN and not name.isupper():
            self.fail(f"'{name}' is not an argument, so the parameter needs a source")
        return BUILT_IN.get(name, name)

    def member(self, owner: ast.expr, name: str) -> str:
        if isinstance(owner, ast.Name) and owner.id == "record" and self.call is self.side.event.record:
            return f"record->{name}"
        if found := self.copy(owner):
            return f"{found[1]}.facts->{name}" if found[0].kind.has_facts else f"{found[1]}.{name}"
        return f"{self.expression(owner)}.{name}"

    def operand(self, node: ast.expr) -> str:
        is_compound = isinstance(self.resolve(node)[0], (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp))
        return f"({self.expression(node)})" if is_compound else self.expression(node)

    def expression(self, node: ast.expr) -> str:
        if found := self.copy(node):
            copy, variable = found
            if copy.kind is KINDS["struct"]:
                self.structs_read.append(variable)
            return f"&{variable}" if copy.kind.items else variable
        match self.resolve(node)[0]:
            case ast.Constant(value=int(value)):
                return str(value) if value < 128 else hex(value)
            case ast.Name(id=name):
                return self.name(name)
            case ast.Attribute(value=owner, attr=name):
                return self.member(owner, name)
            case ast.Call(func=ast.Name(id=name), args=values):
                return f"{name}({', '.join(map(self.expression, values))})"
            case ast.UnaryOp(op=operator, operand=value):
                return OPERATORS[type(operator)] + self.operand(value)
            case ast.Compare(left=left, ops=[ast.In()], comparators=[ast.Tuple(elts=choices)]):
                return " || ".join(f"{self.operand(left)} == {self.operand(choice)}" for choice in choices)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in OPERATORS:
                return f"{self.operand(left)} {OPERATORS[type(sign)]} {self.operand(right)}"
            case ast.BoolOp(op=joiner, values=values):
                return f" {OPERATORS[type(joiner)]} ".join(map(self.operand, values))
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return f"{self.operand(test)} ? {self.operand(then)} : {self.operand(otherwise)}"
        self.fail(f"'{ast.unparse(node)}' cannot be used in a source")

    def is_argument(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in self.arguments

    def put_integer(self, param: Param, node: ast.expr, unless_zero: bool) -> list[str]:
        self.structs_read = []
        value = self.expression(node)
        if self.is_argument(node) and param.type.name in ("fd", "pid"):
            value = f"(int32_t){value}"
        elif self.is_argument(node) and param.flag_set and not param.flag_set.native:
            value = f"{param.flag_set.name}({value})"
        put = [f"put_{'nonzero_' if unless_zero else ''}{8 * param.type.size}(&params, {value});"]
        readable = " && ".join(f"{name}->size" for name in dict.fromkeys(self.structs_read))
        return either(readable, put, ["put_absent(&params);"]) if readable else put

    def put_bytes(self, node: ast.expr) -> list[str]:
        if self.is_argument(node):
            node = self.parse(f"string({ast.unparse(node)})")
        if isinstance(node, ast.Call) and not self.copy(node):
            values = ["&params", *map(self.expression, node.args)]
            return [f"put_{ast.unparse(node.func)}({', '.join(values)});"]
        return [f"put_item(&params, {self.expression(node)});"]

    def put(self, param: Param, node: ast.expr, unless_zero: bool) -> list[str]:
        if is_none(node):
            return ["put_absent(&params);"]
        if isinstance(node, ast.IfExp):
            then, otherwise = (self.put(param, branch, unless_zero) for branch in (node.body, node.orelse))
            return either(self.expression(node.test), then, otherwise)
        return self.put_integer(param, node, unless_zero) if param.type.size else self.put_bytes(node)

    def param(self, param: Param) -> list[str]:
        self.place = param.place
        node = self.parse(param.source or ("result" if "result" in param.marks else param.name))
        unless_zero = "optional" in param.marks and not any(map(is_none, ast.walk(node)))
        self.kinds_read = set()
        first, *rest = self.put(param, node, unless_zero)
        if any(kind.needs_payload or (kind.path_needs_payload and not param.type.size) for kind in self.kinds_read):
            self.needing_payload.add(param.name)
        return [f"{first} /* {param.name} */", *rest]
