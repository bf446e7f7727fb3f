# The first call returns an event's id, and the second waits for its result.
id=$(curl -s ADDRESS/gradio_api/call/toxicity \
  -H "Content-Type: application/json" -d '{"data": [["You are an idiot."]]}' | cut -d '"' -f 4)
curl -sN "ADDRESS/gradio_api/call/toxicity/$id"
