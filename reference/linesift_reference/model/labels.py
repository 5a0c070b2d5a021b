"""The stock class names. Any name can be trained, but these have class-specific behaviour."""

SPEECH, MUSIC, SONG, TONE, NOISE, SILENCE = "speech", "music", "song", "tone", "noise", "silence"
STOCK_LABELS = (SPEECH, MUSIC, SONG, TONE, NOISE, SILENCE)
MUSICAL_LABELS = (MUSIC, SONG)
MAIN_LABELS = (SPEECH, *MUSICAL_LABELS)
