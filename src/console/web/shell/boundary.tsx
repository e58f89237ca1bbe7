import { Bug } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Empty } from '../ui/feedback.tsx';

interface Props {
  /** When this changes, it tries again. */
  readonly resetOn: unknown;
  readonly children: ReactNode;
}

/** Contains a rendering error, so that the rest of the page and its unsaved changes survive. */
export class ErrorBoundary extends Component<Props, { readonly error?: Error }> {
  override state: { readonly error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate({ resetOn }: Props): void {
    if (this.state.error && resetOn !== this.props.resetOn) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Empty icon={Bug} title="The console could not show this">
        {error.message}
      </Empty>
    );
  }
}
