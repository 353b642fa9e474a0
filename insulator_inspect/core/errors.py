"""Errors whose message is one line that a user can act on."""


class InspectError(Exception):
    """Base of every error that is the input's or the machine's fault rather than a bug."""


class SettingsError(InspectError):
    """A setting is unknown or out of range."""


class ModelError(InspectError):
    """A model, or the runtime asked for, cannot be loaded."""


class FlightError(InspectError):
    """A bag, photo folder or video cannot be read."""


class ImageError(FlightError):
    """One picture cannot be decoded."""


class GeoError(InspectError):
    """A tower list or a calibration cannot be used."""


class StoreError(InspectError):
    """An inspection folder cannot be read or written."""


class TrainingError(InspectError):
    """A data set, recipe or checkpoint cannot be used."""
