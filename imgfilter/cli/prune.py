from imgfilter.cli import settings
from imgfilter.cli.terminal import counted, say


def prune(folder: settings.Folder) -> None:
    """Delete an output folder's history: the records that later runs replaced, and their files."""
    from imgfilter.places import as_path
    from imgfilter.store.pruning import prune_folder

    records, files, size = prune_folder(as_path(folder))
    amount = f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"
    say(f"Deleted {counted(records, 'replaced record')} and {counted(files, 'file')}, {amount} in all.")
