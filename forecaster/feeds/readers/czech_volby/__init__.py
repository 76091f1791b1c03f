"""The Czech Statistical Office's volby.cz."""
