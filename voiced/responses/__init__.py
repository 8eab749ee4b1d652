"""What a turn answers with: the LLM, the reply cache, a skill or an announcement."""
