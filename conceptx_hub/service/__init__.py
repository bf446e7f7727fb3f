"""The moderation service: our own protocol, Perspective's and OpenAI's, with no torch and no Gradio."""
