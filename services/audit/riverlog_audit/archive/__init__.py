"""Archives old rows: `queue` finds them, `archiver` copies them, and `dropper` drops them."""
