"""OpenAI's audio endpoints: transcriptions and speech."""
