"""The interfaces of other decoders, so that their users can switch by changing an import."""
