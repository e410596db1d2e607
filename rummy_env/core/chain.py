"""A list that is extended and copied in constant time, for the record of a long match."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")


class LinkedList(Generic[Item]):
    """An immutable linked list, so that copies of a game share it. It iterates newest first."""

    __slots__ = ("_link",)

    def __init__(self, link: "tuple[Item, LinkedList[Item]] | None" = None) -> None:
        self._link = link

    def plus(self, item: Item) -> "LinkedList[Item]":
        return LinkedList((item, self))

    def __iter__(self) -> Iterator[Item]:
        chain = self
        while chain._link:
            item, chain = chain._link
            yield item

    def __deepcopy__(self, memo: object) -> "LinkedList[Item]":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _chained, (list(self)[::-1],)  # Pickling it link by link would overflow the stack.


def _chained(items: Iterable[Item]) -> LinkedList[Item]:
    return functools.reduce(LinkedList.plus, items, LinkedList())
