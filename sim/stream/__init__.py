"""The stream chip under cocotb."""
