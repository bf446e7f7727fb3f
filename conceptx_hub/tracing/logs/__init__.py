"""Read the chats in other tools' logs. `shapes/` has an adapter for each tool."""

from conceptx_hub.tracing.logs.chats import LoggedChat, read_chat
from conceptx_hub.tracing.logs.files import read_log
from conceptx_hub.tracing.logs.messages import read_messages

__all__ = ["LoggedChat", "read_chat", "read_log", "read_messages"]
