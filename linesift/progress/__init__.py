"""Call progress: ringing, hold, announcements and talk, from the frames of one channel."""
