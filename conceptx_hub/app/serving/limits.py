"""What a visitor may ask for. Everything here is checked before any model runs."""

MAX_TEXT_CHARACTERS = 20_000
MAX_TEXTS = 256
MAX_CALL_CHARACTERS = 500_000
AS_A_FILE_OVER = 5_000  # Characters in one call. By default a file is scored several times as fast as a comment.

MAX_PROMPT_CHARACTERS = 2_000
MAX_BUDGET = 128
MAX_NEW_TOKENS = 128

MAX_CHAT_CHARACTERS = 20_000
MAX_MESSAGES = 200
MAX_TRACED_TOKENS = 100_000  # Read in all versions of the chat together.

MAX_FILE_MB = 5
MAX_FILE_BYTES = MAX_FILE_MB * 2**20
MAX_ROWS = 5_000
MAX_COLUMNS = 100
FILE_LIMITS = f"{MAX_FILE_MB} MB (unpacked too), {MAX_ROWS:,} rows and {MAX_COLUMNS} columns"
FILE_MINUTES = 10

# Room for the largest call in JSON's longest spelling, which is 12 bytes for an emoji.
MAX_REQUEST_MB = 8
