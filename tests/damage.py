"""What disks do to files."""


def flip_bit(path, position=None):
    """By default, one in the first third, where a table keeps its numbers."""
    content = bytearray(path.read_bytes())
    position = len(content) // 3 * 8 if position is None else position
    content[position // 8] ^= 1 << position % 8
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
