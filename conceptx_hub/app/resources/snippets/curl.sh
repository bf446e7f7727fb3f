event=$(curl -s "ADDRESS/gradio_api/call/toxicity" \
  -H "Content-Type: application/json" -d '{"data": [["You are an idiot."]]}' | cut -d '"' -f 4)
curl -sN "ADDRESS/gradio_api/call/toxicity/$event"
