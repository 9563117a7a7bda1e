"""Video files and frame folders: found, probed, and decoded in order by a child process."""
