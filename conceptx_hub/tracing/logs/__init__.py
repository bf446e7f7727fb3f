"""Read the chats in other tools' logs. `shapes/` has an adapter for each tool."""

from conceptx_hub.tracing.logs.chats import LoggedChat, read_chat
from conceptx_hub.tracing.logs.endings import before_closing
from conceptx_hub.tracing.logs.files import read_log
from conceptx_hub.tracing.logs.messages import read_messages

__all__ = ["LoggedChat", "before_closing", "read_chat", "read_log", "read_messages"]
