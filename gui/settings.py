"""Typed readers for QSettings. An INI file stores no types, and the user may have edited it."""

from PySide6.QtCore import QByteArray, QSettings


def read_list(settings: QSettings, key: str) -> list[str]:
    value = settings.value(key) or []
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def read_flag(settings: QSettings, key: str, default: bool) -> bool:
    return bool(settings.value(key, default, bool))


def read_bytes(settings: QSettings, key: str) -> QByteArray:
    value = settings.value(key)
    return value if isinstance(value, QByteArray) else QByteArray()
