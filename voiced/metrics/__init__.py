"""Each turn's latency by stage, its log line, and statistics over past turns."""
