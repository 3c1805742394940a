"""An example plug-in: greedy decoding that prefers a token to the blank when the two are close."""

from ctcdecode_cli import Decoder, Search

MARGIN = 1.0  # nats


class MarginDecoder(Decoder):
    def start(self):
        return MarginSearch(self)


class MarginSearch(Search):
    def __init__(self, decoder):
        super().__init__(decoder)
        self.ids, self.last, self.score = [], None, 0.0

    def advance(self, log_probs):
        blank = self.vocabulary.blank
        for row in log_probs:
            handicapped = row.copy()
            handicapped[blank] -= MARGIN
            token = int(handicapped.argmax())
            if token not in (blank, self.last):
                self.ids.append(token)
            self.last = token
            self.score += float(row[token])

    def finish(self):
        return [self.hypothesis(list(self.ids), self.score)]
