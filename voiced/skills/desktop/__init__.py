"""The desktop's skills: volume, media players, applications, the screen lock and the battery."""
